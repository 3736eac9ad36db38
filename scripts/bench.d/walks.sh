# Parts of scripts/bench: plain walks of dumps/, against tmpfs and against a FUSE tree that does nothing.

refloor() {
  mkdir -p "$work/floor"
  fusermount3 -qu "$work/floor" || true
  $FUSEFLOOR -read-only "$work/floor" &
  until mountpoint -q "$work/floor"; do sleep 0.1; done
}

# per_entry TIMES DIR prints microseconds.
per_entry() { find "$2" | awk -v seconds="$(middle "$1")" 'END {print seconds / NR * 1e6}'; }

part_walks() {
  local grep_copy='grep -r NewInstance $copy/tree/'
  remount "$shop"
  cp -r --no-preserve=mode "$g/dumps/" "$copy/tree"
  compare "first grep of dumps/ / of a copy on tmpfs" 'remount $shop' "$grep_dumps" : "$grep_copy"
  compare "second grep of dumps/ / of a copy on tmpfs" : "$grep_dumps" : "$grep_copy"
  peak "that walk"
  rm -r "$copy/tree"
  has FUSEFLOOR "an empty FUSE tree" || return 0
  compare "first grep of dumps/ / of an empty FUSE tree" 'remount $shop' "$grep_dumps" refloor 'grep -r NewInstance $work/floor || (($? == 1))'
  ratio "the same, per entry" "$(per_entry "$work/first" "$g/dumps")" "$(per_entry "$work/second" "$work/floor")" µs
  fusermount3 -u "$work/floor"
}
