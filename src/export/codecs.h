/*
 * codecs.h
 *		Calling other extensions' codecs.
 */
#ifndef SHARED_CTE_EXPORT_CODECS_H
#define SHARED_CTE_EXPORT_CODECS_H

#include "export/decode.h"
#include "export/encoder.h"
#include "include/shared_cte.h"

/* NULL if the node has no private data, or if the native field can hold it. */
extern DagPrivateData *encode_private_data(Encoder *encoder, Plan *plan);

/* The codec that wrote a node's private data, or an error. */
extern const SharedCteCodec *require_codec(const DagNode *record);

extern List *decode_private_data(Decoder *decoder, const SharedCteCodec *codec,
								 const DagPrivateData *record);

#endif /* SHARED_CTE_EXPORT_CODECS_H */
