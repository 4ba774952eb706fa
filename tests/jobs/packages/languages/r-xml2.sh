#!/bin/sh
# Queries a document that the package ships.
set -eu

./environment/bin/Rscript - <<'EOF'
library(xml2)
catalog <- read_xml(xml2_example("cd_catalog.xml"))
print(head(xml_text(xml_find_all(catalog, "//CD[YEAR > 1995]/TITLE"))))
EOF
