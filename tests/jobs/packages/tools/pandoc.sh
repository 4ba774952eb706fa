#!/bin/sh
# Converts Markdown to a Word document, and that to a manual page.
set -eu

printf '# Title\n\nSome *emphasis*.\n' | ./environment/bin/pandoc --output note.docx
./environment/bin/pandoc --standalone --to man note.docx
