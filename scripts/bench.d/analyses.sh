# Parts of scripts/bench: the analyses of many graphs, and of huge ones.

part_summaries() {
  local summaries='printf "%s/summary.txt\0" $g/dumps/*/g*/[0-9]* | xargs -0 cat' timelines='cat $g/dumps/*/g*/timeline.tsv'
  compare "every summary.txt of many/ / in the first release" "$runs" 'remount many' "$summaries" 'first_release many' "$summaries"
  compare "every timeline.tsv of many/ / in the first release" "$runs" 'remount many' "$timelines" 'first_release many' "$timelines"
}

part_huge() {
  local nodes both='cat $g/dumps/*/1/{summary,diff}.txt'
  for nodes in 100000 1000000; do
    [[ -s nodes$nodes.bgv ]] || "$scripts/bench-huge" $nodes nodes$nodes.bgv
  done
  compare "summary.txt and diff.txt of 1,000,000 nodes / of 100,000" "$runs" 'remount nodes1000000.bgv' "$both" 'remount nodes100000.bgv' "$both"
  timed 1 'remount nodes1000000.bgv' "$both" >/dev/null
  peak "peak RSS: those of 1,000,000 nodes"
  timed 1 'first_release nodes1000000.bgv' "$both" >/dev/null
  peak "peak RSS: the same in the first release"
}
