#!/bin/sh
# Extracts a page's text, and renders it in a font that the document does not embed.
set -eu

cat >page.pdf <<'EOF'
%PDF-1.4
1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj
2 0 obj << /Type /Pages /Kids [3 0 R] /Count 1 >> endobj
3 0 obj << /Type /Page /Parent 2 0 R /MediaBox [0 0 200 100] /Contents 4 0 R
  /Resources << /Font << /F 5 0 R >> >> >> endobj
4 0 obj << /Length 36 >> stream
BT /F 12 Tf 20 50 Td (Packed) Tj ET
endstream endobj
5 0 obj << /Type /Font /Subtype /TrueType /BaseFont /Inconsolata
  /Encoding /WinAnsiEncoding >> endobj
trailer << /Root 1 0 R /Size 6 >>
EOF
./environment/bin/pdftotext page.pdf -
./environment/bin/pdftoppm -gray -singlefile page.pdf page
cksum page.pgm
