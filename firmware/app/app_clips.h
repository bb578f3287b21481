/* Keeps the sensor's latest samples in RAM, and copies a clip of them to the journal when something happens.
 * Call these only if APP_HAS_JOURNAL. */
#ifndef TINYMGM_APP_CLIPS_H
#define TINYMGM_APP_CLIPS_H

#include "app_sensor.h"

#define APP_HAS_JOURNAL (APP_RING_SAMPLES > 0)

typedef enum { APP_CLIP_WAITING, APP_CLIP_STORED, APP_CLIP_REFUSED } app_clip_outcome_t;

void app_clips_start(void (*before_erase)(void));
/* Takes `count` samples of the block, from index `first`. */
void app_clips_add(const app_block_t *block, uint8_t first, uint8_t count);
/* Keeps a clip around the latest sample. `why` is an event, a near miss or an anomaly; `index` may be MGM_UNKNOWN. */
void app_clips_note(mgm_link_why_t why, int index, int confidence);
/* Keeps what the wearer asks for: the latest event as wrong, the last seconds as a miss, or the next ones as a take. */
void app_clips_ask(mgm_link_why_t why);
/* What has become of the latest app_clips_ask. */
app_clip_outcome_t app_clips_outcome(void);
/* Ends every unfinished clip at the latest sample. With `gap`, the next sample does not follow on from that one. */
void app_clips_cut(bool gap);
/* Writes a little to the journal, so briefly that no sample is lost. True if it has more to do at once. */
bool app_clips_step(void);

#endif
