# Each NAME.cc is a program. A folder here is a project of its own.
sylar_add_programs(samples *.cc sylar::sylar)
sylar_add_group(samples ${samples})
