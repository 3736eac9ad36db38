# Parts of scripts/bench: plain walks, with and without --read-only, against the second release and tmpfs.

read_only() { unmount && bgvfs mount --read-only "$1" "$g"; }

part_readonly() {
  local shop=$scripts/../testdata/shop.bgv mounter
  local grep_dumps='grep -r NewInstance $g/dumps/' grep_copy='grep -r NewInstance $copy/tree/' find_dumps='find $g/dumps/'
  remount "$shop"
  cp -r --no-preserve=mode "$g/dumps/" "$copy/tree"
  for mounter in read_only remount; do
    compare "$mounter: first grep of dumps/, 83aedf0 / now" "$runs" 'second_release $shop' "$grep_dumps" '$mounter $shop' "$grep_dumps"
    compare "$mounter: the second, 83aedf0 / now" "$runs" "second_release \$shop; $grep_dumps" "$grep_dumps" "$mounter \$shop; $grep_dumps" "$grep_dumps"
    compare "$mounter: find in dumps/, now / 83aedf0" "$runs" '$mounter $shop' "$find_dumps" 'second_release $shop' "$find_dumps"
  done
  compare "read_only: first grep of dumps/ / of a copy on tmpfs" "$runs" 'read_only $shop' "$grep_dumps" : "$grep_copy"
  compare "read_only: the second / of a copy on tmpfs" "$runs" : "$grep_dumps" : "$grep_copy"
  rm -r "$copy/tree"
  against_floor 'read_only $shop' 'refloor -read-only'

  read_only many >/dev/null
  cp -r --no-preserve=mode "$g/text/" "$copy/tree"
  compare "read_only: first grep of text/, 83aedf0 / now" "$runs" 'second_release many' "$grep_text" 'read_only many' "$grep_text"
  compare "read_only: second grep of text/ / of a copy on tmpfs" "$runs" : "$grep_text" : "$grep_copy"
  second_release many >/dev/null
  eval "$grep_text" >"$work/output"
  compare "83aedf0: second grep of text/ / of a copy on tmpfs" "$runs" : "$grep_text" : "$grep_copy"
  rm -r "$copy/tree"
  unmount
}
