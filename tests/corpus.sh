#!/usr/bin/env bash
# Migrates copies of real repositories, and has the real client compare each before and after.
# Then tries each upgrade on their skills.
#
#     tests/corpus.sh BINARY CORPUS
#
# CORPUS is a folder of archives, one for each repository. They are other people's work, so they are not kept here.
set -uo pipefail
binary=$1 corpus=$2
same_behaviour=$(dirname "$0")/tools/same-behaviour
status=0

compare() {
    local archive=$1 at_least=$2
    shift 2
    "$same_behaviour" "$binary" "$corpus/$archive.tar.gz" --undo --at-least "$at_least" "$@" || status=1
}

compare humanlayer 26
compare brighter 24
compare claude-flow 58
compare excelbinder 15
compare vivadicta 20
compare code-templates 346
compare repomix 13 --flags=--keep
compare agent-skills 7
compare agent-skills 7 --plugin .

# Every command of every plugin must migrate, but for the example's: a skill beside it has its name.
while read -r commands plugin; do
    [[ $plugin == */example-plugin ]] && commands=0
    printf '%s in ' "$plugin"
    compare plugins-official "$commands" --plugin "$plugin"
done < <(tar tzf "$corpus/plugins-official.tar.gz" | sed -nE 's#^(\./)?([^/]+/[^/]+)/commands/.*\.md$#\2#p' | sort | uniq -c)

"$(dirname "$0")/corpus_upgrades.py" "$binary" "$corpus" || status=1
"$(dirname "$0")/corpus_check.py" "$binary" "$corpus" || status=1

exit "$status"
