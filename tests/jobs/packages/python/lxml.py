"""Validates with Schematron, which is a set of bundled style sheets."""

from lxml import etree, isoschematron

RULES = """
<schema xmlns="http://purl.oclc.org/dsdl/schematron">
  <pattern><rule context="parts"><assert test="sum(n) = 10">Not ten</assert></rule></pattern>
</schema>
"""

schema = isoschematron.Schematron(etree.XML(RULES))
for second in (6, 7):
    print(schema.validate(etree.XML(f"<parts><n>4</n><n>{second}</n></parts>")))
