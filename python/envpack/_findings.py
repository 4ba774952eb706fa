"""What envpack has to say: findings, and the exception and warning that carry them."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any, Iterable, Literal, Mapping


@dataclass(frozen=True)
class Finding:
    """One problem in an archive. `envpack explain CODE` says more."""

    code: str
    severity: Literal["error", "warning", "note"]
    path: str
    detail: str
    cause: str
    symptom: str
    fix: str

    def __str__(self) -> str:
        heading = f"{self.severity}[{self.code}] {self.path}".rstrip()
        lines = (heading, self.detail, self.cause, self.fix and f"fix: {self.fix}")
        return "\n  ".join(line for line in lines if line)


class EnvpackError(Exception):
    """A failure. Its text is the command's message; `findings` are those of a refused `pack`."""

    def __init__(self, message: str, findings: Iterable[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = list(findings)


class EnvpackWarning(UserWarning):
    """The call succeeded, but a job may fail."""


def findings_of(report: Mapping[str, Any]) -> list[Finding]:
    # A newer program may add fields.
    names = [field.name for field in fields(Finding)]
    return [Finding(*(item[name] for name in names)) for item in report.get("findings", ())]


def failure(what: str, cause: str, hint: str) -> EnvpackError:
    """An error of this package's own, laid out like the program's."""
    return EnvpackError(f"error: {what}\n  cause: {cause}\n  hint: {hint}")
