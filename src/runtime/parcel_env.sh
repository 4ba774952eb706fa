#!/bin/sh
# Cloudera Manager sources this for each process that uses the parcel. Python itself then sets the
# variables of the environment's activation scripts.
export CDH_PYTHON="${CDH_PYTHON:-${PARCELS_ROOT:?}/${PARCEL_DIRNAME:?}/bin/python}"
