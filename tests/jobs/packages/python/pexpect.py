"""Runs a native program of the environment, which reads a data file, on a terminal."""

import pexpect

child = pexpect.spawn("./environment/bin/udunits2", encoding="utf-8", timeout=20)
for prompt, answer in (("You have: ", "3 miles"), ("You want: ", "km")):
    child.expect_exact(prompt)
    child.sendline(answer)
child.expect(r"= ([\d.]+ km)")
print(child.match[1])
child.close()
