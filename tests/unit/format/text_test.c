#include "base/text.h"
#include "support/sketch.h"

#define PROFILE CLEANUP(profile_destroy) struct profile *profile
#define TEXT(options) sketch_write(profile, "text", options)

Test(text, gives_trust_then_methods_then_stacks)
{
	PROFILE = SKETCH({"main;serve;price;spin", 600}, {"main;serve;audit;spin", 300},
			 {"main;serve;audit", 100});
	profile_set_property(profile, PROPERTY_PROCESS, "burn (pid 7)");
	cr_expect_str_eq(TEXT(""),
			 "burn (pid 7), 10 s\n"
			 "cpu: 1,000 samples (10 s, 1.00 cores), none lost, no broken stacks\n"
			 "\n"
			 "   self  total  Hottest methods\n"
			 "  90.0%  90.0%  spin\n"
			 "  10.0%  40.0%  audit\n"
			 "\n"
			 "   self  total  Hottest callers\n"
			 "      - 100.0%  serve\n"
			 "      -  60.0%  price\n"
			 "\n"
			 "  share  Top stacks, leaf first\n"
			 "  60.0%  spin\n         price\n         serve\n         main\n"
			 "  30.0%  spin\n         audit\n         serve\n         main\n"
			 "  10.0%  audit\n         serve\n         main\n",
			 "%s", TEXT(""));
	cr_expect_str_eq(TEXT("--reverse"), TEXT(""));
}

Test(text, a_recursive_method_counts_once)
{
	PROFILE = SKETCH({"f;f;f", 1}, {"g", 1});
	expect_contains(TEXT(""), "50.0%  50.0%  f\n");
}

Test(text, losses_and_broken_stacks_are_never_rounded_away)
{
	PROFILE = SKETCH({"a", 9899}, {"[broken: no unwind info];a", 1}, {"[truncated];a", 50},
			 {"[lost]", 50});
	profile_add_loss(profile, "ring buffer full", 50);
	expect_contains(TEXT(""), "50 lost (ring buffer full), <0.1% broken stacks, 0.5% truncated "
				  "(raise -j), 0.5% without a stack\n");
}

Test(text, says_when_samples_are_few)
{
	PROFILE = SKETCH({"a", 100});
	expect_contains(TEXT(""), "can be off by 10 percentage points");
	sketch_add(profile, (struct sketch_row){"a", 900});
	expect_lacks(TEXT(""), "can be off");
}

Test(text, the_application_is_not_crowded_out_by_a_servers_layers)
{
	PROFILE = sketch_create(NULL, 0);
	const char *stack = "[libjvm.so]";
	for (int layer = 0; layer < 12; layer++) {
		stack = format("%s;org/apache/catalina/Valve%d.invoke", stack, layer);
		sketch_add(profile, (struct sketch_row){format("%s;memcpy", stack), 60});
	}
	sketch_add(profile, (struct sketch_row){format("%s;Shop.render;memcpy", stack), 40});
	sketch_add(profile, (struct sketch_row){"[libjvm.so];memcpy", 240});
	expect_contains(TEXT(""), "-   4.0%  Shop.render\n");
	expect_lacks(TEXT(""), "%  [libjvm.so]");
}

Test(text, gives_tiers_and_suggests_a_delay_only_while_the_compiler_works)
{
	PROFILE = SKETCH({"A.f_[0]", 400}, {"A.f_[1]", 200}, {"A.f", 100},
			 {"[libjvm.so]", 100, "thread=GC Thread#1"});
	expect_lacks(TEXT(""), "--delay");
	sketch_add(profile, (struct sketch_row){"[libjvm.so]", 200, "thread=C2 CompilerThre"});
	expect_contains(TEXT(""),
			"interpreted 40.0%, C1 20.0%, C2 10.0%, compiler 20.0%, GC 10.0%");
	expect_contains(TEXT("-s --java-only -t"), "compiler 20.0%, GC 10.0%");
	expect_contains(TEXT(""), "--delay");
}

Test(text, calls_leaves_approximate_once_and_only_where_code_is_compiled)
{
	PROFILE = SKETCH({"A.f_[0]", 500}, {"A.g", 500});
	expect_lacks(TEXT(""), "approximate");
	profile_set_property(profile, PROPERTY_APPROXIMATE_LEAVES, "true");
	cr_expect(text_matches(TEXT(""), "*approximate*-XX:+DebugNonSafepoints*"));
	cr_expect_not(text_matches(TEXT(""), "*approximate*approximate*"));
	expect_lacks(TEXT("-X A.g"), "approximate");
}

Test(text, several_events_have_a_column_each)
{
	PROFILE = SKETCH({"A.f", 30}, {"A.g", 10},
			 {"A.g;java.lang.Object_[c]", 500, "state=monitor", "lock"});
	expect_contains(TEXT(""), "           cpu           lock \n"
				  "   self  total    self  total  Hottest methods or classes\n"
				  "  75.0%  75.0%       -      -  A.f\n"
				  "  25.0%  25.0%       - 100.0%  A.g\n");
	expect_contains(TEXT(""), "monitor           A.g  on java.lang.Object\n");
}

Test(text, a_table_with_classes_says_so_in_its_title)
{
	PROFILE = SKETCH({"A.f;byte[]_[c]", 4096, "", "alloc"});
	expect_contains(TEXT(""), "Hottest methods or classes\n");
}

Test(text, a_native_or_kernel_leaf_names_the_java_frame_that_called_it)
{
	PROFILE = SKETCH({"a/A.f;java/util/zip/Deflater.deflate;deflate;[libz.so.1]", 40},
			 {"a/A.f;a/A.read;read;copy_[k]", 15}, {"a/A.g;a/A.read;copy_[k]", 15},
			 {"a/A.write;copy_[k]", 10}, {"main;JavaCalls::call;a/A.f;a/A.g", 12},
			 {"clone;compile", 8});
	expect_contains(TEXT(""), "  40.0%  40.0%  [libz.so.1]  from Deflater.deflate\n");
	expect_contains(TEXT(""), "  40.0%  40.0%  copy_[k]  75% from A.read\n");
	expect_contains(TEXT(""), "  12.0%  27.0%  a/A.g\n   8.0%   8.0%  compile\n");
}

#define REQUEST "java/lang/Thread.run;org/apache/catalina/Valve.invoke;shop/Shop.order;"

Test(text, wall_answers_by_pool_state_and_application_frame)
{
	PROFILE = SKETCH(
		{REQUEST "shop/Shop.borrow;com/zaxxer/Pool.get;jdk/Unsafe.park;futex_[k]", 4000,
		 "thread=exec-1,tid=1,state=park", "wall"},
		{REQUEST "shop/Shop.borrow_[0];com/zaxxer/Pool.get;jdk/Unsafe.park", 2000,
		 "thread=exec-2,tid=2,state=park", "wall"},
		{REQUEST "shop/Shop.query;java/net/Socket.read", 3000,
		 "thread=exec-2,tid=2,state=net", "wall"},
		{"[libjvm.so]", 1000, "thread=GC Thread#0,tid=3,state=running", "wall"},
		{"java/Pool.getTask", 10000, "thread=exec-3,tid=4,state=park,idle=true", "wall"});
	expect_contains(TEXT(""),
			"  idle and hidden: 10 s more, 50.0% of all (--idle shows it)\n"
			"\n"
			"exec-N (2 threads): 9 s, 90.0% of wall\n"
			"  by state: park 66.7%, net 33.3%\n"
			"  66.7%       6 s  park              shop/Shop.borrow  in Pool.get\n"
			"  33.3%       3 s  net               shop/Shop.query  in Socket.read\n"
			"\n"
			"JVM: collector: 1 s, 10.0% of wall\n"
			"  by state: running 100.0%\n"
			"\n");
	expect_lacks(TEXT(""), "futex");
	expect_lacks(TEXT(""), "Stuck");
	expect_lacks(TEXT(""), "no CPU");
	expect_contains(TEXT("-t"), "\nexec-2 tid=2: 5 s, 50.0% of wall\n");
}

Test(text, wall_lists_stuck_threads_and_a_shortage_of_cpus)
{
	PROFILE = SKETCH({"A.transfer", 10000, "thread=teller-1,tid=1,state=monitor", "wall"},
			 {"A.transfer", 10000, "thread=teller-2,tid=2,state=monitor", "wall"},
			 {"A.poll", 5000, "thread=busy,tid=3,state=sleep", "wall"},
			 {"A.poll", 5000, "thread=busy,tid=3,state=sleep", "wall", 5000},
			 {"A.spin", 10000, "thread=starved,tid=4,state=runnable", "wall"});
	expect_contains(TEXT(""), "Stuck in one wait for the whole window: 2 threads\n"
				  "  monitor    A.transfer\n"
				  "               teller-1 tid=1, teller-2 tid=2\n");
	expect_contains(TEXT(""), "For 25% of this time, threads were ready to run but had no CPU");
}

Test(text, a_wait_shows_its_heaviest_callee_and_its_lock_and_waker)
{
	PROFILE = SKETCH(
		{"A.query;java/Out.write", 3, "state=net", "wall"},
		{"A.query;java/In.read", 2, "state=net", "wall"},
		{"A.query;java/In.read_[0]", 2, "state=net", "wall"},
		{"A.add;[woken by];B.flush;java/Lock.unlock;a.Log_[c]", 1, "state=park", "lock"});
	expect_contains(TEXT(""), "A.query  in In.read\n");
	expect_contains(TEXT(""), "A.add  on a.Log  woken by B.flush\n");
}

Test(text, markers_and_the_wakers_frames_are_not_methods)
{
	PROFILE = SKETCH({"A.add;[woken by];try_to_wake_up_[k]", 5, "state=sleep", "wall"},
			 {"A.take;[woken by];B.flush", 3, "state=park", "wall"},
			 {"[unsampled]", 2, "state=other", "wall"});
	char *methods = strstr(TEXT(""), "Hottest methods"),
	     *markers = strstr(methods, "Groups and");
	*strstr(markers, "Top stacks") = '\0';
	expect_lacks(methods, "[woken by]");
	expect_lacks(methods, "B.flush");
	expect_contains(markers, "[unsampled]");
	*markers = '\0';
	expect_lacks(methods, "[unsampled]");
	expect_contains(methods, "50.0%  50.0%");
}

Test(text, a_row_has_one_state)
{
	PROFILE = SKETCH({"A.retry;java/Thread.sleep", 4, "state=sleep", "wall"},
			 {"A.retry;java/Queue.take", 6, "state=park", "wall"},
			 {"A.read;java/In.read", 6, "state=net", "wall"},
			 {"A.read;java/In.read_[0]", 3, "state=safepoint", "wall"});
	expect_contains(TEXT(""), "  31.6%      6 ms  park              A.retry  in Queue.take\n"
				  "  21.1%      4 ms  sleep             A.retry  in Thread.sleep\n"
				  "  31.6%      6 ms  net               A.read  in In.read\n"
				  "  15.8%      3 ms  safepoint         A.read  in In.read\n");
}

Test(text, threads_stuck_in_one_method_stand_together_whatever_its_tier)
{
	PROFILE = SKETCH({"A.transfer", 10000, "thread=a,tid=1,state=monitor", "wall"},
			 {"A.transfer_[0]", 10000, "thread=b,tid=2,state=monitor", "wall"});
	expect_contains(TEXT(""), "a tid=1, b tid=2\n");
}

Test(text, an_empty_profile_says_so)
{
	PROFILE = sketch_create(NULL, 0);
	expect_contains(TEXT(""), "no samples");
}
