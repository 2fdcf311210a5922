{% set NAME = module.upper() %}
/* The driver of {{ module }}. Written by gausswire. */
#include "{{ module }}.h"

/* Define both of these if the core is not mapped into memory. */
#ifndef {{ NAME }}_READ
#define {{ NAME }}_READ(address) (*(volatile uint32_t *)(address))
#define {{ NAME }}_WRITE(address, value) (*(volatile uint32_t *)(address) = (value))
#endif
#define GET(offset) {{ NAME }}_READ(base + (offset))
#define SET(offset, value) {{ NAME }}_WRITE(base + (offset), (value))
#define READ_ATTEMPTS 4

bool {{ module }}_init(uintptr_t base, uint16_t width, uint16_t height) {
  if (GET({{ NAME }}_SIGNATURE) != {{ NAME }}_OWN_SIGNATURE) return false;
  SET({{ NAME }}_SIZE, (uint32_t)width << {{ NAME }}_SIZE_WIDTH_SHIFT |
      (uint32_t)height << {{ NAME }}_SIZE_HEIGHT_SHIFT);
  return true;
}

bool {{ module }}_load(uintptr_t base, const uint32_t *words, size_t count) {
  SET({{ NAME }}_COMMAND, {{ NAME }}_COMMAND_BEGIN);
  for (size_t index = 0; index < count; index++) SET({{ NAME }}_MODEL_WORD, words[index]);
  SET({{ NAME }}_COMMAND, {{ NAME }}_COMMAND_COMMIT);
  return !(GET({{ NAME }}_STATUS) & {{ NAME }}_STATUS_REFUSED);
}

uint32_t {{ module }}_model_in_use(uintptr_t base) { return GET({{ NAME }}_MODEL); }

void {{ module }}_enable_interrupts(uintptr_t base, uint32_t events) {
  SET({{ NAME }}_INTERRUPTS, events);
}

uint32_t {{ module }}_take_events(uintptr_t base) {
  uint32_t events = GET({{ NAME }}_EVENTS);
  SET({{ NAME }}_EVENTS, events);
  return events;
}

bool {{ module }}_read_frame(uintptr_t base, {{ module }}_frame *frame) {
  for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
    frame->number = GET({{ NAME }}_FRAME_NUMBER);
    frame->model = GET({{ NAME }}_FRAME_MODEL);
    frame->errors = GET({{ NAME }}_FRAME_ERRORS);
    frame->pixels = GET({{ NAME }}_PIXELS);
    frame->rejected = GET({{ NAME }}_REJECTED);
    for (size_t member = 0; member < {{ NAME }}_MEMBERS; member++)
      frame->accepted[member] = GET({{ NAME }}_ACCEPTED + sizeof(uint32_t) * member);
    if (GET({{ NAME }}_FRAME_NUMBER) == frame->number) return frame->pixels != 0;
  }
  return false;
}
