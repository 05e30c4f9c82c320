"""Every format of log that is read. Where two know the same thing, the first is asked."""

from sayso.io.logs.anthropic import Anthropic
from sayso.io.logs.base import LogFormat
from sayso.io.logs.deepeval import DeepEval
from sayso.io.logs.gemini import Gemini
from sayso.io.logs.langchain import LangChain
from sayso.io.logs.openai import OpenAI
from sayso.io.logs.openinference import OpenInference
from sayso.io.logs.opentelemetry import OpenTelemetry
from sayso.io.logs.promptfoo import Promptfoo
from sayso.io.logs.sharegpt import ShareGPT

FORMATS: tuple[LogFormat, ...] = (
    Promptfoo(),
    DeepEval(),
    OpenAI(),
    Anthropic(),
    Gemini(),
    LangChain(),
    ShareGPT(),
    OpenInference(),
    OpenTelemetry(),
)
