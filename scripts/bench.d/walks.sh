# Parts of scripts/bench: plain walks, against tmpfs and against the fastest mount of release 56342cf.

fastest_before() { mount_as_of 56342cf "$1" --read-only; }
watching() { unmount && bgvfs mount --watch "$1" "$g"; }

part_walks() {
  local shop=$scripts/../testdata/shop.bgv mounter
  local grep_dumps='grep -r NewInstance $g/dumps/' grep_copy='grep -r NewInstance $copy/tree/' find_dumps='find $g/dumps/'
  remount "$shop"
  cp -r --no-preserve=mode "$g/dumps/" "$copy/tree"
  for mounter in remount watching; do
    compare "$mounter: first grep of dumps/, now / 56342cf" "$runs" '$mounter $shop' "$grep_dumps" 'fastest_before $shop' "$grep_dumps"
    compare "$mounter: the second, now / 56342cf" "$runs" "$mounter \$shop; $grep_dumps" "$grep_dumps" "fastest_before \$shop; $grep_dumps" "$grep_dumps"
  done
  compare "find in dumps/, now / 56342cf" "$runs" 'remount $shop' "$find_dumps" 'fastest_before $shop' "$find_dumps"
  compare "first grep of dumps/ / of a copy on tmpfs" "$runs" 'remount $shop' "$grep_dumps" : "$grep_copy"
  compare "the second / of a copy on tmpfs" "$runs" : "$grep_dumps" : "$grep_copy"
  rm -r "$copy/tree"
  against_floor 'remount $shop'

  remount many
  cp -r --no-preserve=mode "$g/text/" "$copy/tree"
  compare "first grep of text/, now / 56342cf with an inbox" "$runs" 'remount many' "$grep_text" 'mount_as_of 56342cf many' "$grep_text"
  remount many
  eval "$grep_text" >"$work/output"
  compare "second grep of text/ / of a copy on tmpfs" "$runs" : "$grep_text" : "$grep_copy"
  rm -r "$copy/tree"
  unmount
}
