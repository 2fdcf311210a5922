#include "gausswire_reader.h"

enum { FLAG = 0x7E, ESCAPE = 0x7D, FLIP = 0x20, NUMBER_BYTES = 2, CRC_BYTES = 4 };

/* CRC-32 as zlib has it. Over a packet and its own CRC, it always comes to the same number. */
#define CRC_POLYNOMIAL 0xEDB88320UL
#define CRC_OF_INTACT_PACKET 0x2144DF1CUL

static uint32_t crc_with(uint32_t crc, uint8_t byte) {
  crc = ~crc ^ byte;
  for (uint8_t bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? CRC_POLYNOMIAL : 0);
  return ~crc;
}

static uint32_t little_endian(const uint8_t *bytes, uint8_t count) {
  uint32_t number = 0;
  while (count--) number = number << 8 | bytes[count];
  return number;
}

bool gausswire_feed(gausswire_reader *reader, uint8_t byte) {
  reader->packet_length = 0;
  if (byte == FLAG) {
    uint8_t length = reader->length;
    if (!reader->is_too_long && reader->crc == CRC_OF_INTACT_PACKET &&
        length % GAUSSWIRE_BLOB_BYTES == GAUSSWIRE_OTHER_BYTES)
      reader->packet_length = length;
    reader->length = 0;
    reader->crc = 0;
    reader->is_too_long = false;
  } else if (reader->length == sizeof reader->bytes) {
    reader->is_too_long = true;
  } else if (byte != ESCAPE) {
    uint8_t content = reader->is_escaped ? byte ^ FLIP : byte;
    reader->bytes[reader->length++] = content;
    reader->crc = crc_with(reader->crc, content);
  }
  reader->is_escaped = byte == ESCAPE;
  return reader->packet_length > 0;
}

uint16_t gausswire_frame_number(const gausswire_reader *reader) {
  return (uint16_t)little_endian(reader->bytes, NUMBER_BYTES);
}

uint8_t gausswire_flags(const gausswire_reader *reader) {
  return reader->packet_length ? reader->bytes[reader->packet_length - CRC_BYTES - 1] : 0;
}

uint8_t gausswire_blob_count(const gausswire_reader *reader) {
  return reader->packet_length / GAUSSWIRE_BLOB_BYTES;
}

/* The box is four numbers of 10 bits: left, top, right and bottom. */
static uint16_t box_side(const uint8_t *box, uint8_t side) {
  return (uint16_t)(little_endian(box + side, 2) >> 2 * side & 0x3FF);
}

gausswire_blob gausswire_get_blob(const gausswire_reader *reader, uint8_t index) {
  gausswire_blob blob = {0, 0, 0, 0, 0, 0, 0, 0};
  if (index >= gausswire_blob_count(reader)) return blob;
  const uint8_t *fields = reader->bytes + NUMBER_BYTES + index * GAUSSWIRE_BLOB_BYTES;
  const uint8_t *sum_x = fields + 4, *sum_y = fields + 8, *box = fields + 12;
  blob.class_number = fields[0];
  blob.pixels = little_endian(fields + 1, 3);
  if (blob.pixels) {
    blob.x = (uint16_t)((little_endian(sum_x, 4) + blob.pixels / 2) / blob.pixels);
    blob.y = (uint16_t)((little_endian(sum_y, 4) + blob.pixels / 2) / blob.pixels);
  }
  blob.left = box_side(box, 0);
  blob.top = box_side(box, 1);
  blob.width = (uint16_t)(box_side(box, 2) - blob.left + 1);
  blob.height = (uint16_t)(box_side(box, 3) - blob.top + 1);
  return blob;
}
