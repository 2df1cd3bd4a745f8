/* Gives all files of one kernel the same label, where IGC's names do not. */
#ifndef IGC_DUMP_DUMP_LABEL_H
#define IGC_DUMP_DUMP_LABEL_H

#include "igc-dump/dump-folder.h"

/* Changes the labels of the folder's files and of its named one. The files stay sorted. */
void dump_labels_restore(struct dump_folder *folder);

#endif
