# Parts of scripts/bench: questions of many/, each of a fresh mount or of none, with the index in place.

part_questions() {
  local class value yardstick
  remount many
  class=$(grep -rhv '^#' "$g/text/" --exclude props.txt | cut -f 2 | sort | uniq -c | sort -n | awk '$1 >= 20 && !done++ {print $2}')
  value=$(grep -rhoP '\tinstanceClass=\K[\w.]+(?=\t)' "$g/text/" | sort | uniq -c | sort -n | awk 'NR == 1 {print $2}')
  bgvfs info again >/dev/null
  yardstick=$(median 'remount many' "$grep_text")
  ask() { ratio "$1 / first grep of text/" "$(median "$2" "$3")" "$yardstick"; }
  ask "search/ for a rare class" 'remount many' 'ls $g/search/class=$class/'
  ask "query for a rare value" unmount 'bgvfs query many instanceClass=$value'
  ask "query @graph=last" unmount 'bgvfs query many @graph=last @freq\>1'
  ask compilations.tsv 'remount many' 'cat $g/compilations.tsv'
  ask phases.tsv 'remount many' 'cat $g/phases.tsv'
  ask "bgvfs grep, few hits" 'remount many' 'bgvfs grep Unbox $g/dumps'
  ask "diff of two runs" unmount 'bgvfs diff many again || (($? == 1))'
  ask "every timeline.tsv" 'remount many' 'cat $g/dumps/*/g*/timeline.tsv'
  ask "every summary.txt" 'remount many' 'printf "%s/summary.txt\0" $g/dumps/*/g*/[0-9]* | xargs -0 cat'
  ask "the page of largest.bgv" : 'bgvfs render largest.bgv -o $work/page.html'
  ratio "size of that page / of its dump" "$(kilobytes "$work/page.html")" "$(kilobytes largest.bgv)" kB
}
