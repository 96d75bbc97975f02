// The native method of the Maze, which calls straight back into Java.

#include <jni.h>

JNIEXPORT jlong Java_Maze_throughC(JNIEnv *env, jclass maze, jobject method, jlong x);

jlong Java_Maze_throughC(JNIEnv *env, jclass maze, jobject method, jlong x)
{
	jmethodID callee = (*env)->FromReflectedMethod(env, method);
	return (*env)->CallStaticLongMethod(env, maze, callee, x) + 1;
}
