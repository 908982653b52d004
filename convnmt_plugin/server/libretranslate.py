"""These routes speak LibreTranslate's protocol for texts. Those for files are in files.py."""

from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from convnmt_plugin.documents.dispatch import SUFFIXES
from convnmt_plugin.server.answers import ERRORS, json_response
from convnmt_plugin.server.detection import detect, name_of
from convnmt_plugin.server.fields import Fields, Texts, documented
from convnmt_plugin.server.limits import Limits
from convnmt_plugin.server.service import service_of
from convnmt_plugin.server.translation import AUTO, DETECTION_WEIGHT, detect_sources, translate

TYPING_PAUSE = 120  # milliseconds after which a page translates what has been typed

router = APIRouter(tags=["LibreTranslate"])


class PairFields(Fields):
    """A request names the languages between which to translate."""

    source: str = Field(min_length=1, description="A code of /languages, or auto.", examples=["fr"])
    target: str = Field(min_length=1, description="A code of /languages.", examples=["en"])


class TranslateFields(PairFields):
    """A request to translate holds one text or several."""

    q: Texts = Field(description="In a form, repeat it for a list.", examples=["Il pleut."])
    format: Literal["text", "html"] = "text"
    alternatives: int = Field(0, ge=0, le=Limits.alternatives, description="How many others to give. HTML gets none.")


class DetectFields(Fields):
    """A request to detect a language holds one text, or several that are taken together."""

    q: Texts = Field(examples=["Il pleut."])


class DetectedLanguage(BaseModel):
    """The confidence runs from 0 to 100."""

    confidence: float
    language: str


class Translated(BaseModel):
    """This answers a request to translate. For a list of texts, each field is a list with an entry for each."""

    translatedText: str | list[str]
    detectedLanguage: DetectedLanguage | list[DetectedLanguage] | None = Field(None, description="Only for auto.")
    alternatives: list[str] | list[list[str]] | None = Field(None, description="Only if asked for.")
    warnings: list[str] | list[list[str]] | None = Field(None, description="Only if there are any.")


class Language(BaseModel):
    """A language lists those that it can be translated into."""

    code: str
    name: str
    targets: list[str]


@router.post(
    "/translate",
    name="translate",
    response_model=Translated,
    responses=ERRORS,
    openapi_extra=documented(TranslateFields),
)
async def translate_texts(request: Request) -> Response:
    """Translate a text, or a list of texts."""
    service = service_of(request)
    fields = await service.fields(request, TranslateFields)
    texts = service.texts(fields.q, service.limits.characters)
    target = service.models.language(fields.target)
    is_html = fields.format == "html"
    columns: dict[str, list[Any]] = {}
    if fields.source.lower() == AUTO:
        detections = await detect_sources(service, texts, target, is_html)
        sources = [detection.language for detection in detections]
        columns["detectedLanguage"] = [detection._asdict() for detection in detections]
    else:
        sources = [service.models.language(fields.source)] * len(texts)
    translations = await translate(service, texts, sources, target, is_html, fields.alternatives)
    columns["translatedText"] = [translation.text for translation in translations]
    if fields.alternatives:
        columns["alternatives"] = [translation.alternatives for translation in translations]
    if any(translation.warnings for translation in translations):
        columns["warnings"] = [translation.warnings for translation in translations]
    if isinstance(fields.q, str):
        return json_response({name: column[0] for name, column in columns.items()})
    return json_response(columns)


@router.post(
    "/detect",
    name="detect",
    response_model=list[DetectedLanguage],
    responses=ERRORS,
    openapi_extra=documented(DetectFields),
)
async def detect_language(request: Request) -> Response:
    """List the likely languages of a text, best first."""
    service = service_of(request)
    fields = await service.fields(request, DetectFields)
    text = " ".join(service.texts(fields.q, service.limits.characters))
    expected = service.models.languages
    found = await service.scheduler.map(lambda texts: [detect(texts[0], expected)], [text], DETECTION_WEIGHT)
    return json_response([detection._asdict() for detection in found[0]])


@router.get("/languages")
@router.post("/languages", include_in_schema=False)  # as Argos asks
async def languages(request: Request) -> list[Language]:
    """List the languages, each with those that it can be translated into."""
    await request.body()  # Some clients send their key in one, and would be cut off while they do.
    models = service_of(request).models
    pairs = sorted(models.translators)
    return [
        Language(code=code, name=name_of(code), targets=[target for source, target in pairs if source == code])
        for code in models.languages
    ]


@router.get("/health")
@router.head("/health", include_in_schema=False)
async def health() -> dict[str, str]:
    """Answer as long as the server runs. It listens only once its models are loaded."""
    return {"status": "ok"}


@router.get("/frontend/settings")
async def settings(request: Request) -> dict[str, Any]:
    """Give what a page needs to know. `pageCharLimit` and `fileSizeLimit`, in bytes, are this server's additions."""
    service = service_of(request)
    default_pair = next(iter(service.models.translators), ())
    needs_key = service.access.api_key is not None
    return {
        "charLimit": service.limits.characters,
        "pageCharLimit": service.limits.page_characters,
        "fileSizeLimit": service.limits.file_bytes,
        "frontendTimeout": TYPING_PAUSE,
        "apiKeys": needs_key,
        "keyRequired": needs_key,
        "suggestions": False,
        "filesTranslation": True,
        "supportedFilesFormat": list(SUFFIXES),
        "language": {
            side: {"code": code, "name": name_of(code)} for side, code in zip(("source", "target"), default_pair)
        },
    }
