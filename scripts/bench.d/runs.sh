# Parts of scripts/bench: questions of whole runs, and the page.

part_runs() {
  against() { compare "$1 / the first release's grep" "$runs" "$2" "$3" 'first_release many' "$grep_text"; }
  against compilations.tsv 'remount many' 'cat $g/compilations.tsv'
  against phases.tsv 'remount many' 'cat $g/phases.tsv'
  against "bgvfs grep, few hits" 'remount many' 'bgvfs grep Unbox $g/dumps'
  against "query @graph=last" unmount 'bgvfs query many @graph=last @freq\>1'
  against "diff of two runs" unmount 'bgvfs diff many again || (($? == 1))'
}

part_page() {
  compare "page / JSON of largest.bgv" "$runs" : 'bgvfs render largest.bgv -o $work/page.html' : 'bgvfs convert largest.bgv -'
  ratio "size of that page / of its dump" "$(($(bytes "$work/page.html") / 1000))" "$(($(bytes largest.bgv) / 1000))" kB
}
