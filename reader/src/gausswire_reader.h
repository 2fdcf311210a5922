/* Reads a gausswire camera's wire: 115,200 baud, 8N1, one packet a frame.
 *
 *   static gausswire_reader reader;   // all zero to begin with
 *   if (gausswire_feed(&reader, byte) && gausswire_blob_count(&reader) > 0)
 *     steer(gausswire_get_blob(&reader, 0).x);
 *
 * A packet can be read from when gausswire_feed returns true until the next byte is fed.
 */
#ifndef GAUSSWIRE_READER_H
#define GAUSSWIRE_READER_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GAUSSWIRE_BAUD 115200UL
#define GAUSSWIRE_MAX_BLOBS 8

#define GAUSSWIRE_GOOD 1      /* the frame was whole */
#define GAUSSWIRE_TRIGGERED 2 /* as the trigger pin */
#define GAUSSWIRE_OVERFLOW 4  /* the frame had too many blobs, and some may be missing */
#define GAUSSWIRE_HAS_MODEL 16

#define GAUSSWIRE_BLOB_BYTES 17
#define GAUSSWIRE_OTHER_BYTES 7 /* the frame's number, the flags and the CRC */

typedef struct {
  uint8_t class_number; /* from 1, in the order in which the model names its classes */
  uint32_t pixels;
  uint16_t x, y; /* the centre, to the nearest pixel; the top left pixel is 0, 0 */
  uint16_t left, top, width, height;
} gausswire_blob;

typedef struct {
  uint8_t bytes[GAUSSWIRE_OTHER_BYTES + GAUSSWIRE_MAX_BLOBS * GAUSSWIRE_BLOB_BYTES];
  uint8_t length, packet_length;
  bool is_escaped, is_too_long;
  uint32_t crc;
} gausswire_reader;

/* Returns true when this byte ends an intact packet. Anything damaged is passed over. */
bool gausswire_feed(gausswire_reader *reader, uint8_t byte);

uint16_t gausswire_frame_number(const gausswire_reader *reader);
uint8_t gausswire_flags(const gausswire_reader *reader);
uint8_t gausswire_blob_count(const gausswire_reader *reader);

/* The largest is 0. Past the last, every field is 0. */
gausswire_blob gausswire_get_blob(const gausswire_reader *reader, uint8_t index);

#ifdef __cplusplus
}
#endif

#endif
