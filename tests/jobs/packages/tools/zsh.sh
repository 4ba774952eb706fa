#!/bin/sh
# Loads a compiled module and a bundled function.
set -eu

./environment/bin/zsh -fe <<'EOF'
zmodload zsh/mathfunc
printf '%.4f\n' $((sqrt(2)))
autoload -U regexp-replace
word=parking
regexp-replace word r c
print $word
EOF
