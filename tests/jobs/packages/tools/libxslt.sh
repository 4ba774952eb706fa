#!/bin/sh
# Transforms a document with an EXSLT function.
set -eu

cat >largest.xsl <<'EOF'
<stylesheet version="1.0" xmlns="http://www.w3.org/1999/XSL/Transform"
            xmlns:math="http://exslt.org/math">
  <output method="text"/>
  <template match="/"><value-of select="math:max(//n)"/></template>
</stylesheet>
EOF
echo '<list><n>3</n><n>11</n><n>7</n></list>' | ./environment/bin/xsltproc --nonet largest.xsl -
