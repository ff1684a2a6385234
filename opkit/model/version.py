"""The version of opkit."""

VERSION = "0.1.0"
