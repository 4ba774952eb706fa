#!/bin/sh
# Collates and transliterates with ICU's data.
set -eu

./environment/bin/Rscript - <<'EOF'
library(stringi)
print(stri_sort(c("chladny", "hladny", "cesta"), locale = "sk_SK"))
print(stri_trans_general("\u041c\u043e\u0441\u043a\u0432\u0430", "Latin"))
EOF
