"""Hand the metadata in settings.ini to setuptools."""

from configparser import ConfigParser

from setuptools import setup

config = ConfigParser(default_section="none")
config.read("settings.ini", encoding="utf-8")
settings = config["DEFAULT"]

setup(
    description=settings["description"],
    keywords=settings["keywords"].split(),
    license_expression=settings["license"],
    python_requires=f">={settings['min_python']}",
    install_requires=settings["requirements"].split(),
    extras_require={name: packages.split() for name, packages in config["extras"].items()},
)
