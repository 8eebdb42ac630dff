package spool

import "golang.org/x/sys/unix"

// unsafeKind names the file system if its mappings may differ between those who share it, or its locks not hold.
func unsafeKind(stat *unix.Statfs_t) string {
	return map[uint32]string{
		unix.NFS_SUPER_MAGIC: "NFS", unix.FUSE_SUPER_MAGIC: "FUSE or virtiofs", unix.V9FS_MAGIC: "9p", unix.CEPH_SUPER_MAGIC: "Ceph",
		unix.SMB_SUPER_MAGIC: "SMB", unix.SMB2_SUPER_MAGIC: "SMB", unix.CIFS_SUPER_MAGIC: "SMB", unix.AFS_FS_MAGIC: "AFS", unix.AFS_SUPER_MAGIC: "AFS",
		0x786f4256: "VirtualBox's shared folders", 0x7c7c6673: "Parallels' shared folders", 0x6a656a63: "Docker Desktop's shared folders",
	}[uint32(stat.Type)]
}
