#!/bin/sh
# Finds misspellings with the English dictionary and the TeX filter.
set -eu

printf '%s\n' 'The \emph{enviroment} is packed corectly.' >text.tex
./environment/bin/aspell --lang en_US --mode tex list <text.tex
