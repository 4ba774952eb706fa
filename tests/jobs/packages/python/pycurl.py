"""Fetches part of a file through libcurl."""

from pathlib import Path

import pycurl

source = Path("letters.txt").absolute()
source.write_text("abcdefghij")
request = pycurl.Curl()
request.setopt(pycurl.URL, source.as_uri())
request.setopt(pycurl.RANGE, "2-5")
print(request.perform_rb())
