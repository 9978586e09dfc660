/*
 * column_picker.h
 *		SharedCteColumnPicker: gives each caller of one subplan the column that it
 *wants.
 */
#ifndef SHARED_CTE_EXECUTOR_COLUMN_PICKER_H
#define SHARED_CTE_EXECUTOR_COLUMN_PICKER_H

#include "nodes/extensible.h"

/* The items of custom_private.  The node is the top of a subplan, over its cache. */
typedef enum PickerField
{
	PICKER_PARAM_ID, /* Integer: a smallint parameter, which has the column's number */
} PickerField;

/* For EXISTS */
#define PICK_NO_COLUMN 0

extern const CustomScanMethods column_picker_methods;

#endif /* SHARED_CTE_EXECUTOR_COLUMN_PICKER_H */
