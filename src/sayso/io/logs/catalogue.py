"""Every format of log that is read."""

from sayso.io.logs.anthropic import Anthropic
from sayso.io.logs.base import LogFormat
from sayso.io.logs.openai import OpenAI

FORMATS: tuple[LogFormat, ...] = (OpenAI(), Anthropic())
