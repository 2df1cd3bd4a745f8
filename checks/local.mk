noinst_LIBRARIES += libchecks.a
libchecks_a_SOURCES = \
	checks/checks.c checks/checks.h \
	checks/finding.c checks/finding.h \
	checks/kernel-facts.c checks/kernel-facts.h \
	checks/objects.c checks/objects.h \
	checks/order.c checks/order.h \
	checks/races.c checks/races.h \
	checks/report.c checks/report.h \
	checks/shadow.c checks/shadow.h \
	checks/sub-group-barriers.c checks/sub-group-barriers.h
