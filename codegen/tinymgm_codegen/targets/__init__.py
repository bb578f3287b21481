"""The formats that a model can be exported in.

Each format is a module here, or an object in one, with two names: `files(model, name)`, which gives the contents of
each file by its path in the export's folder, and `NEXT_STEP`, which tells the user what to do with them. A format may
also have `cautions(model, name)`, which yields what the user should know about this model in that format.
"""

# The modules are only named, so that `--help` can list the formats without loading them.
FORMATS = {
    "c": "library:PLAIN",
    "arduino": "library:ARDUINO",
    "platformio": "library:PLATFORMIO",
    "zephyr": "library:ZEPHYR",
    "esp-idf": "library:ESP_IDF",
    "bin": "binary",
    "makecode": "makecode",
    "micropython": "micropython",
}
