#!/bin/sh
# Extracts messages with a bundled rule file, then compiles a catalog and reads it back.
set -eu

cat >demo.metainfo.xml <<'EOF'
<component><name>Packer</name><summary>Packs things</summary></component>
EOF
./environment/bin/xgettext --omit-header --output demo.pot demo.metainfo.xml
./environment/bin/msgen --output en.po demo.pot
./environment/bin/msgfmt --output en.mo en.po
./environment/bin/msgunfmt en.mo
