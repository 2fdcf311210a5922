/* The exported driver and three exported models, on a bus that loadable_bench.py supplies. */
#include <stdint.h>
#include <string.h>

static uint32_t (*read_word)(uint32_t);
static void (*write_word)(uint32_t, uint32_t);
#define CORE_READ(address) read_word(address)
#define CORE_WRITE(address, value) write_word(address, value)

#include "core.c"
#include "core_model.h"
#include "second.h"
#include "third.h"

static const uint32_t *const words[] = {core_model_words, second_words, third_words};
static const size_t lengths[] = {CORE_MODEL_LENGTH, SECOND_LENGTH, THIRD_LENGTH};

void connect_bus(uint32_t (*read)(uint32_t), void (*write)(uint32_t, uint32_t)) {
  read_word = read;
  write_word = write;
}

bool load(uintptr_t base, int model, int lost_words, uint32_t flipped_bits) {
  uint32_t copy[lengths[model]];
  memcpy(copy, words[model], sizeof copy);
  copy[lengths[model] / 2] ^= flipped_bits;
  return core_load(base, copy, lengths[model] - lost_words);
}

static void write_words(uintptr_t base, int model, size_t count) {
  SET(CORE_COMMAND, CORE_COMMAND_BEGIN);
  for (size_t index = 0; index < count; index++) SET(CORE_MODEL_WORD, words[model][index]);
}

void write_half(uintptr_t base, int model) { write_words(base, model, lengths[model] / 2); }

void write_all(uintptr_t base, int model) {
  write_words(base, model, lengths[model]);
  SET(CORE_COMMAND, CORE_COMMAND_COMMIT);
}
