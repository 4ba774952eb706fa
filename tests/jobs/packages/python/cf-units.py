"""Converts with UDUNITS and its XML database."""

from cf_units import Unit

print(round(Unit("degF").convert(212.0, "K"), 6))
print(Unit("days since 2000-01-01", calendar="360_day").num2date(59))
