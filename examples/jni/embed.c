// A program that is not `java` but holds a JVM, on its own first thread.
// Usage: embed LIBJVM CLASS_PATH CLASS

#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <stdio.h>

static __attribute__((noinline)) int run_java(JNIEnv *env, const char *name)
{
	jclass class = (*env)->FindClass(env, name);
	if (!class)
		return 1;
	jmethodID method = (*env)->GetStaticMethodID(env, class, "main", "([Ljava/lang/String;)V");
	jobject none =
		(*env)->NewObjectArray(env, 0, (*env)->FindClass(env, "java/lang/String"), 0);
	(*env)->CallStaticVoidMethod(env, class, method, none);
	return (*env)->ExceptionCheck(env);
}

int main(int argc, char **argv)
{
	// As in a large host program, the JVM's own key is not among glibc's first 32.
	pthread_key_t key;
	for (int i = 0; i < 40; i++)
		pthread_key_create(&key, NULL);

	void *library = argc == 4 ? dlopen(argv[1], RTLD_NOW) : NULL;
	__typeof__(JNI_CreateJavaVM) *create = library ? dlsym(library, "JNI_CreateJavaVM") : NULL;
	if (!create) {
		fputs("usage: embed LIBJVM CLASS_PATH CLASS\n", stderr);
		return 2;
	}
	char class_path[4096];
	snprintf(class_path, sizeof(class_path), "-Djava.class.path=%s", argv[2]);
	JavaVMInitArgs arguments = {JNI_VERSION_1_8, 1, &(JavaVMOption){class_path, NULL}, 0};
	JavaVM *jvm;
	JNIEnv *env;
	return create(&jvm, (void **)&env, &arguments) != JNI_OK || run_java(env, argv[3]);
}
