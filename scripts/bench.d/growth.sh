# Parts of scripts/bench: large files, huge graphs and directories, and very many dumps. A linear row shows the ratio of its sizes.

part_scale() {
  compare "cold mount of tenfold.bgv / onefold.bgv" forget 'mount tenfold.bgv' forget 'mount onefold.bgv'
  compare "first grep of tenfold.bgv / onefold.bgv" 'remount tenfold.bgv' 'grep -rc Start $g/text/' 'remount onefold.bgv' 'grep -rc Start $g/text/'
  timed 'forget && mount tenfold.bgv' "$grep_text" >/dev/null
  peak "index and grep tenfold.bgv"
}

# property DUMP GRAPH prints the path of one.
property() { echo "$g/dumps/$1/$2/nodes/$(bgvfs ls "$1" "$2/nodes" | sed -n '1s/-.*//p')/props/nodeCostSize"; }

part_seek() {
  local dump last twin
  for dump in long.bgv tenfold.bgv tenfold.bgv.gz tenfold.bgv.zst; do
    forget
    # The graph in the first tenth whose size is nearest to that of the last.
    read -r last twin < <(bgvfs cat $dump graphs.tsv | awk -F '\t' 'NR > 1 {nodes[last = $1] = $2}
      END {for (i = twin = 0; i <= last / 10; i++) if ((nodes[i] - nodes[last]) ^ 2 < (nodes[twin] - nodes[last]) ^ 2) twin = i; print last, twin}')
    last=$(property $dump "$last") twin=$(property $dump "$twin")
    ratio "index / uncompressed source, $dump" "$(kilobytes "$XDG_CACHE_HOME")" "$(kilobytes "${dump/.bgv.*/.bgv}")" kB
    runs=$((2 * runs + 1)) compare "a property in the last graph / near the start" "remount $dump" 'read < "$last"' "remount $dump" 'read < "$twin"'
  done
}

# chain_dump COUNT FILE writes a graph that stores each of its new objects into the next.
chain_dump() {
  jq -n --argjson count "$1" '
    def fixed($id; $class; $inputs): {id: $id, class: $class, has_predecessor: true, inputs: $inputs, successors: {next: ($id + 1)}};
    {format: "bgv", graphs: [{title: "chain", nodes: [
      {id: 0, class: "StartNode", successors: {next: 1}},
      fixed(1; "NewInstanceNode"; {}),
      (range(2; 2 * $count; 2) | fixed(.; "NewInstanceNode"; {}), fixed(. + 1; "StoreFieldNode"; {object: ., value: ([. - 2, 1] | max)})),
      {id: (2 * $count), class: "ReturnNode", has_predecessor: true, inputs: {result: (2 * $count - 2)}}]}]}' >"$work/chain.json"
  bgvfs convert "$work/chain.json" "$2"
}

part_huge() {
  local file summary='cat $g/dumps/*/0/summary.txt'
  bgvfs info nodes100000.bgv >/dev/null
  bgvfs info nodes1000000.bgv >/dev/null
  for file in diff.txt summary.txt; do
    compare "$file of 1,000,000 nodes / of 100,000, as a command" : 'bgvfs cat nodes1000000.bgv 1/$file' : 'bgvfs cat nodes100000.bgv 1/$file'
  done
  timed 'remount nodes1000000.bgv' 'cat $g/dumps/*/1/{summary,diff}.txt' >/dev/null
  peak "both of 1,000,000 nodes"
  chain_dump 4000 "$work/chain4000.bgv"
  chain_dump 1000 "$work/chain1000.bgv"
  compare "summary.txt, chain of 4,000 objects / of 1,000" 'remount $work/chain4000.bgv' "$summary" 'remount $work/chain1000.bgv' "$summary"
}

# repeated COUNT TEXT prints the elements of a JSON array.
repeated() { awk -v count="$1" -v text="$2" 'BEGIN {for (i = 0; i < count; i++) printf "%s%s", i ? "," : "", text}'; }

# tiny_dump GRAPHS FILE writes one group of graphs that have a node each.
tiny_dump() {
  echo "{\"format\":\"bgv\",\"groups\":[{\"name\":\"g\"}],\"graphs\":[$(repeated "$1" '{"title":"t","nodes":[{"class":"StartNode"}]}')]}" >"$work/tiny.json"
  bgvfs convert "$work/tiny.json" "$2" >/dev/null
}

part_listings() {
  local count array='ls -f $g/dumps/*/data/a' group='ls -f $g/dumps/*/*-g'
  for count in 10000 100000; do
    tiny_dump $count "$work/group$count.bgv"
  done
  for count in 40000 400000; do
    { printf '{"a":[' && repeated $count '{"b":1}' && printf ']}'; } >"$work/array$count.json"
  done
  compare "ls -f of a group of 100,000 / 10,000 graphs" 'remount $work/group100000.bgv' "$group" 'remount $work/group10000.bgv' "$group"
  compare "ls -f of an array of 400,000 / 40,000 objects" 'remount $work/array400000.json' "$array" 'remount $work/array40000.json' "$array"
  (($(wc -l <"$work/output") == 40002)) || { echo "the array is not listed whole" >&2; exit 1; }
}

part_dumps() {
  local folder
  tiny_dump 1 "$work/tiny.bgv"
  mkdir -p "$work"/{dumps5000/0,dumps50000}
  seq -f "$work/dumps5000/0/%04g.bgv" 5000 | xargs -n 500 sh -c 'tee "$@" <"$0" >/dev/null' "$work/tiny.bgv"
  for folder in {0..9}; do
    cp -al "$work/dumps5000/0" "$work/dumps50000/$folder"
  done
  compare "search/ over 50,000 / 5,000 dumps" 'remount $work/dumps50000' 'ls -f $g/search/class=Start/' 'remount $work/dumps5000' 'ls -f $g/search/class=Start/'
}
