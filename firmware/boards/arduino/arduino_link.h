// The application loop inside a sketch of your own, on any Arduino board. Use either answer_verify, or begin and run.
#ifndef TINYMGM_ARDUINO_LINK_H
#define TINYMGM_ARDUINO_LINK_H

#include <Arduino.h>

namespace tinymgm {

// Answers `tinymgm verify`. Call it from loop().
// If no byte has arrived, it returns at once. Otherwise it serves the host until the line is quiet for a second.
void answer_verify(Stream &serial);

struct Sensor {
    float rate_hz, range_g;  // a rate of 0 says that the sensor was not found
    // Gives the acceleration in g. It must return false at once if there is no new sample.
    bool (*read)(float &x, float &y, float &z);
    // Optional. Gives the rotation about the same axes, in degrees a second, or returns false at once if none is new.
    bool (*read_gyroscope)(float &x, float &y, float &z);
};

// Runs a whole wearable: reads the sensor, classifies, and serves `tinymgm record` and `tinymgm monitor`.
// Call begin from setup(), and run from loop().
// `show` gets each new label, "?" for an unknown motion, "!" for a sensor's fault, or "".
void begin(Stream &serial, const Sensor &sensor, void (*show)(const char *text));
void run();

// Has the wearable call `act` once for every event, even one of the same class as the event before.
// `index` is one of the NAME_CLASS_ constants, and `confidence` runs from 0 to 100.
void on_event(void (*act)(int index, const char *label, int confidence));

}  // namespace tinymgm

#endif
