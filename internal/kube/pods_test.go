package kube

import (
	"strings"
	"testing"
)

func TestRoleOf(t *testing.T) {
	f := func(names string, want Role) {
		t.Helper()
		name := strings.Split(names, "/")
		got := RoleOf(name[0], name[1], name[2])
		if got != want {
			t.Errorf("%s: %+v, want %+v", names, got, want)
		}
		if !got.ControlPlane && MayBeAPIServer(got.Component) {
			t.Errorf("%s may be an API server", names)
		}
	}
	f("kube-system/kube-apiserver-cp-1.example.com/kube-apiserver", Role{"kube-apiserver", "cp-1.example.com", true})
	f("kube-system/etcd-cp-1/etcd", Role{"etcd", "cp-1", true})
	f("kube-system/etcd-server-events-cp-1/etcd-container", Role{"etcd", "cp-1", true})
	f("kube-system/etcd-manager-main-i-0a1b/etcd-manager", Role{"etcd", "i-0a1b", true})
	f("openshift-etcd/etcd-master-0/etcd", Role{"etcd", "master-0", true})
	f("openshift-kube-scheduler/openshift-kube-scheduler-master-0/kube-scheduler", Role{"kube-scheduler", "master-0", true})
	f("clusters-blue/kube-apiserver-6d5f7c-x2x4f/kube-apiserver", Role{"kube-apiserver", "", true})

	f("shop/etcd-0/etcd", Role{Component: "shop/etcd"})
	f("kube-system/clustermesh-apiserver-6d5f7c-x2x4f/etcd", Role{Component: "kube-system/etcd"})
	f("kube-system/clustermesh-apiserver-6d5f7c-x2x4f/apiserver", Role{Component: "apiserver"})
	f("kube-system/rke2-ingress-nginx-controller-x2x4f/rke2-ingress-nginx-controller", Role{Component: "kube-system/rke2-ingress-nginx-controller"})
	f("openshift-apiserver/apiserver-6d5f7c-x2x4f/openshift-apiserver", Role{Component: "openshift-apiserver"})
	f("openshift-etcd/etcd-master-0/etcd-metrics", Role{Component: "etcd-metrics"})
	f("kube-system/kube-proxy-x2x4f/kube-proxy", Role{Component: "kube-proxy"})
}

func TestContainerOfPath(t *testing.T) {
	f := func(path, want string) {
		t.Helper()
		namespace, pod, container := ContainerOfPath(path)
		if got := strings.TrimSpace(namespace + " " + pod + " " + container); got != want {
			t.Errorf("%s: %q, want %q", path, got, want)
		}
	}
	const want = "kube-system etcd-cp.example.com etcd"
	id, uid := strings.Repeat("0a", 32), "5d0c1a52-7d0e-4a51-9f39-1f7f0d8c2a11"
	f("/var/log/containers/etcd-cp.example.com_kube-system_etcd-"+id+".log", want)
	f("my_tag.var.log.containers.etcd-cp.example.com_kube-system_etcd-"+id+".log", want)
	f("/my_copy/pods/kube-system_etcd-cp.example.com_"+uid+"/etcd/0.log.20260420-140908.gz", want)
	f(`C:\pods\kube-system_etcd-cp.example.com_`+uid+`\etcd\0.log`, want)
	f("kube.var.log.pods.kube-system_etcd-cp.example.com_"+uid+".etcd.12.log", want)
	for _, other := range []string{"", "kube.apiserver", "my_old_etcd-timeouts.log", "/my_logs/cp_1/etcd/0.log", "a_b_c/etcd/current.log"} {
		f(other, "")
	}
}
