#!/bin/sh
# Proposed by votesift, and not run. It makes {{ calls | length | counted("new workunit") }}.
# Run it in the project's folder: sh PATH/TO/create_work.sh
# Running it twice does no harm, as BOINC refuses a name that it has.
here=$(dirname "$0")
[ -x bin/create_work ] || { echo "Run this in the project's folder." >&2; exit 1; }
made=0 failed=0

copy() {
    input=$1 output=$2
    shift 2
    # create_work reports success for a missing output template.
    if [ -f "$output" ] && bin/create_work --wu_template "$here/$input" --result_template "$output" "$@"
    then made=$((made + 1))
    else failed=$((failed + 1)); printf 'Not made: %s\n' "$4" >&2
    fi
}

{% for call in calls %}
{{ call | safe }}
{% endfor %}

echo "Made $made workunits; $failed failed."
[ "$failed" = 0 ]
