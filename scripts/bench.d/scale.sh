# Parts of scripts/bench: huge directories, and very many dumps. A linear row shows the ratio of its sizes.

# repeated COUNT TEXT prints the elements of a JSON array.
repeated() { awk -v count="$1" -v text="$2" 'BEGIN {for (i = 0; i < count; i++) printf "%s%s", i ? "," : "", text}'; }

# tiny_dump GRAPHS FILE writes one group of graphs that have a node each.
tiny_dump() {
  echo "{\"format\":\"bgv\",\"groups\":[{\"name\":\"g\"}],\"graphs\":[$(repeated "$1" '{"title":"t","nodes":[{"class":"StartNode"}]}')]}" >"$work/tiny.json"
  bgvfs convert "$work/tiny.json" "$2" >/dev/null
}

part_listings() {
  local count
  for count in 100000 400000 5000000; do
    { printf '{"a":[' && repeated $count '{"b":1}' && printf ']}'; } >"$work/array$count.json"
  done
  for count in 10000 100000; do
    tiny_dump $count "$work/group$count.bgv"
  done
  local array='ls -f $g/dumps/*/data/a' group='ls -f $g/dumps/*/*-g'
  compare "ls -f of a group of 100,000 / 10,000 graphs" "$runs" 'remount $work/group100000.bgv' "$group" 'remount $work/group10000.bgv' "$group"
  compare "ls -f of an array of 400,000 / 100,000 objects" "$runs" 'remount $work/array400000.json' "$array" 'remount $work/array100000.json' "$array"
  # Once only, as the kernel takes gigabytes for these inodes.
  compare "ls -f of an array of 400,000 / 5 million objects" 1 'remount $work/array400000.json' "$array" 'remount $work/array5000000.json' "$array"
  (($(wc -l <"$work/output") == 5000002)) || { echo "the array is not listed whole" >&2; exit 1; }
  peak "peak RSS: list 5 million objects"
  unmount
}

part_dumps() {
  local folder
  tiny_dump 1 "$work/tiny.bgv"
  mkdir -p "$work"/{dumps5000/0,dumps50000}
  seq -f "$work/dumps5000/0/%04g.bgv" 5000 | xargs -n 500 sh -c 'tee "$@" <"$0" >/dev/null' "$work/tiny.bgv"
  for folder in {0..9}; do
    cp -al "$work/dumps5000/0" "$work/dumps50000/$folder"
  done
  against() { compare "$1 over 50,000 / 5,000 dumps" "$runs" 'remount $work/dumps50000' "$2" 'remount $work/dumps5000' "$2"; }
  against search/ 'ls -f $g/search/class=Start/'
  against status 'cat $g/status'
  unmount
}
