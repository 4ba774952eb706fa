"""Makes a GRIB message from a sample, and decodes it by the definition files."""

import eccodes

message = eccodes.codes_grib_new_from_samples("regular_ll_sfc_grib2")
eccodes.codes_set(message, "shortName", "2t")
print([eccodes.codes_get(message, key) for key in ("name", "units", "numberOfPoints")])
