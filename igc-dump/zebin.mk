libigcdump_a_SOURCES += \
	igc-dump/zebin.c igc-dump/zebin.h \
	igc-dump/zeinfo.c igc-dump/zeinfo.h
