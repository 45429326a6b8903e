# Common in jq, and not in jaq's library.
def IN(values): . as $value | any(values; . == $value);
def IN(source; values): any(source | IN(values); .);
def INDEX(rows; key): reduce rows as $row ({}; .[$row | key | tostring] = $row);
def INDEX(key): INDEX(.[]; key);
def leaf_paths: paths(scalars);
def swap_($old; $new): . / $old | join($new);
def row_(quote; $separator): map(if isstring then quote elif . == null then "" else tojson end) | join($separator);
def @csv: row_("\"" + swap_("\""; "\"\"") + "\""; ",");
def @tsv: row_(swap_("\\"; "\\\\") | swap_("\t"; "\\t") | swap_("\n"; "\\n") | swap_("\r"; "\\r"); "\t");
