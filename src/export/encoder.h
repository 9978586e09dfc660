/*
 * encoder.h
 *		What the parts of the encoder share.
 */
#ifndef SHARED_CTE_EXPORT_ENCODER_H
#define SHARED_CTE_EXPORT_ENCODER_H

#include "utils/hsearch.h"

#include "export/dependencies.h"
#include "export/encode.h"

/* The node that is being encoded. */
typedef struct NodeFrame
{
	Plan *plan;
	DagNode *record;
	int task; /* whose arm it is in, or 0 */

	/* Core can deparse an expression only in the place where the planner put it. */
	bool deparsable;
	bool in_codec;
} NodeFrame;

typedef struct Encoder
{
	const EncodeRequest *request;
	PlannedStmt *stmt;
	Dag *dag;
	Dependencies *dependencies; /* NULL if they are known already */

	NodeFrame frame;
	List *ancestors; /* Plans and SubPlans, innermost first */
	List *deparse_context;

	HTAB *node_ids;		  /* by address */
	HTAB *distributions;  /* by a node's address */
	HTAB *expression_ids; /* by content */
	HTAB *volatile_ids;	  /* by address */
	HTAB *type_ids;		  /* by OID; positions in type_names, from 1 */
	List *type_names;

	/* By plan_id */
	SubPlan **producers;
	DagSubplan **subplans;

	List **partitions; /* OIDs, by task; the first is for the whole plan */
} Encoder;

/* encode.c */
extern uint32 encode_node(Encoder *encoder, Plan *plan, int task);
extern void encode_subplan_use(Encoder *encoder, SubPlan *subplan);

/* encode_prepass.c: finds producers and partitions; returns relations' aliases. */
extern List *prepare_encoder(Encoder *encoder);

/* encode_expression.c */
extern uint32 encode_expression(Encoder *encoder, Node *expression);
extern char *encode_type(Encoder *encoder, Oid type, int32 typmod);

#endif /* SHARED_CTE_EXPORT_ENCODER_H */
