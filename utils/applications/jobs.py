"""usage: jobs.py NAME FOLDER RESULT

Does an application's job as its documentation shows, and pickles the answer, the
time, and who served its sessions. FOLDER is for what it prepares.
"""

import gc
import json
import pickle
import statistics
import subprocess
import sys
import sysconfig
import time
import wave
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Work = Callable[[], Any]

TEXT = (
    "A compiler sees the whole graph before the first call. "
    "It can skip work that a runtime must do, and it knows the processor."
)
WORDS = TEXT.split()
SENTENCES = [" ".join((WORDS * 4)[n : n + 8 + n]) for n in range(48)]
MINILM = "Xenova/all-MiniLM-L6-v2"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
ROUNDS = 7


def fastembed(folder: Path) -> Work:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model(
        MINILM, PoolingType.MEAN, True, ModelSource(hf=MINILM), dim=384
    )
    model = TextEmbedding(MINILM, cache_dir=str(folder))
    return lambda: np.array(list(model.embed(SENTENCES)))


def sentence_transformers(folder: Path) -> Work:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(
        MINILM, backend="onnx", model_kwargs={"file_name": "onnx/model.onnx"}
    )
    return lambda: model.encode(SENTENCES)


def export(name: str, task: str, folder: Path) -> Path:
    if not (folder / "config.json").exists():
        command = Path(sysconfig.get_path("scripts"), "optimum-cli")
        words = ["export", "onnx", "--model", name, "--task", task]
        subprocess.run([command, *words, folder], check=True)
    return folder


def optimum_whisper(folder: Path) -> Work:
    from optimum.onnxruntime import ORTModelForSpeechSeq2Seq
    from scipy.signal import resample_poly
    from transformers import AutoProcessor, pipeline

    task = "automatic-speech-recognition"
    export("openai/whisper-tiny", f"{task}-with-past", folder)
    if not (speech := folder / "speech.npy").exists():
        np.save(speech, resample_poly(piper(folder)(), 16000, 22050))
    processor = AutoProcessor.from_pretrained(folder)
    listen = pipeline(
        task,
        ORTModelForSpeechSeq2Seq.from_pretrained(folder),
        tokenizer=processor.tokenizer,
        feature_extractor=processor.feature_extractor,
    )
    return lambda: listen(np.load(speech))["text"]


def optimum_causal_lm(folder: Path) -> Work:
    from optimum.onnxruntime import ORTModelForCausalLM
    from transformers import AutoTokenizer, pipeline

    task = "text-generation"
    export("HuggingFaceTB/SmolLM2-135M-Instruct", f"{task}-with-past", folder)
    write = pipeline(
        task,
        ORTModelForCausalLM.from_pretrained(folder),
        tokenizer=AutoTokenizer.from_pretrained(folder),
    )
    return lambda: write(TEXT, max_new_tokens=24, do_sample=False)[0]["generated_text"]


def rapidocr(folder: Path) -> Work:
    from PIL import Image, ImageDraw, ImageFont
    from rapidocr import RapidOCR

    page = Image.new("RGB", (900, 400), "white")
    for row, sentence in enumerate(SENTENCES[:6]):
        font = ImageFont.load_default(24)
        ImageDraw.Draw(page).text((20, 20 + 60 * row), sentence, "black", font)
    engine = RapidOCR()
    return lambda: "\n".join(engine(np.array(page)).txts)


def magika(folder: Path) -> Work:
    from magika import Magika

    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))[:40]
    files += sorted(Path(sysconfig.get_path("include")).glob("*.h"))[:24]
    model = Magika()
    return lambda: " ".join(r.output.label for r in model.identify_paths(files))


def download_voice() -> str:
    from huggingface_hub import hf_hub_download

    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    return str(hf_hub_download("rhasspy/piper-voices", VOICE))


def piper(folder: Path) -> Work:
    from piper import PiperVoice, SynthesisConfig

    voice = PiperVoice.load(download_voice())
    config = SynthesisConfig(noise_scale=0, noise_w_scale=0)
    return lambda: np.concatenate(
        [chunk.audio_float_array for chunk in voice.synthesize(TEXT, config)]
    )


def sherpa_onnx(folder: Path) -> Work:
    """Its time is that of the whole program."""
    model, tokens = folder / "voice.onnx", folder / "tokens.txt"
    lexicon = folder / "lexicon.txt"
    if not lexicon.exists():
        import onnx
        from piper import PiperVoice

        config = json.loads(Path(f"{download_voice()}.json").read_text())
        ids = config["phoneme_id_map"]
        tokens.write_text("".join(f"{sound} {ids[sound][0]}\n" for sound in ids))
        facts = {"model_type": "vits", "comment": "piper", "language": "English"}
        facts |= {"voice": config["espeak"]["voice"], "has_espeak": "1"}
        facts |= {"n_speakers": "1", "sample_rate": str(config["audio"]["sample_rate"])}
        proto = onnx.load(download_voice())
        onnx.helper.set_model_props(proto, facts)
        onnx.save(proto, model)
        pronounce = PiperVoice.load(download_voice()).phonemize
        words = {word.strip(".,").lower() for word in WORDS}
        lexicon.write_text("".join(f"{w} {' '.join(pronounce(w)[0])}\n" for w in words))
    speech = folder / "speech.wav"
    command = [
        str(Path(sysconfig.get_path("scripts"), "sherpa-onnx-offline-tts")),
        f"--vits-model={model}",
        f"--vits-tokens={tokens}",
        f"--vits-lexicon={lexicon}",
        "--vits-noise-scale=0",
        "--vits-noise-scale-w=0",
        f"--output-filename={speech}",
        TEXT,
    ]

    def speak() -> Any:
        subprocess.run(command, check=True)
        with wave.open(str(speech)) as sound:
            return np.frombuffer(sound.readframes(sound.getnframes()), np.int16) / 2**15

    return speak


JOBS = {
    job.__name__: job
    for job in (
        fastembed,
        sentence_transformers,
        optimum_whisper,
        optimum_causal_lm,
        rapidocr,
        magika,
        piper,
        sherpa_onnx,
    )
}


def main(name: str, folder: str, result: str) -> None:
    work = JOBS[name](Path(folder))
    answer, times = work(), []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    servers = {
        getattr(thing, "served_by", "onnxruntime")
        for thing in gc.get_objects()
        if type(thing).__name__ == "InferenceSession"
    }
    Path(result).write_bytes(pickle.dumps((answer, statistics.median(times), servers)))


if __name__ == "__main__":
    main(*sys.argv[1:])
