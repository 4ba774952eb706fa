#!/bin/sh
# Compiles and reads a settings schema, and generates code with a Python program.
set -eu

cat >demo.gschema.xml <<'EOF'
<schemalist>
  <schema id="org.demo" path="/org/demo/">
    <key name="size" type="i"><default>42</default></key>
  </schema>
</schemalist>
EOF
./environment/bin/glib-compile-schemas --strict .
./environment/bin/gsettings --schemadir . get org.demo size
echo 'VOID:INT,STRING' >signals.list
./environment/bin/glib-genmarshal --header signals.list
