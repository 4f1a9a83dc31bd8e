"""Print the oldest version that settings.ini allows of each requirement, for pip."""

from configparser import ConfigParser
from pathlib import Path

config = ConfigParser(default_section="none")
config.read(Path(__file__).parents[1] / "settings.ini", encoding="utf-8")
requirements = [config["DEFAULT"]["requirements"], config["extras"]["onnx"], config["extras"]["dask"]]
print(*" ".join(requirements).replace(">=", "==").split(), sep="\n")
