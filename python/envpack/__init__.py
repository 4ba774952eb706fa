"""Packs Python environments into archives that work where they land."""

from envpack._archives import pack, validate
from envpack._findings import EnvpackError, EnvpackWarning, Finding
from envpack._spark import configure_spark

__all__ = ["EnvpackError", "EnvpackWarning", "Finding", "configure_spark", "pack", "validate"]
