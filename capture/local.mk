noinst_LIBRARIES += libcapture.a
libcapture_a_SOURCES = \
	capture/format.h \
	capture/manifest.c capture/manifest.h \
	capture/names.c capture/names.h \
	capture/player.c capture/player.h \
	capture/recorder.c capture/recorder.h \
	capture/unpack.c capture/unpack.h \
	capture/writer.c capture/writer.h
